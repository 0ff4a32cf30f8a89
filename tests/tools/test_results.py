import json

from tools.publish.results import publishable


def test_published_messages_keep_the_cause_and_lose_the_machine():
    messages = [
        "crash: SIGABRT; its stderr ends:\nat /home/me/x.rs",
        "no op ai.onnx/Relu/14 in /opt/lib/core.cpp:7",
    ]
    results = [{"message": message} for message in messages] + [{"id": "a"}]
    report = json.dumps({"run": {"python": "/home/me/bin/python"}, "results": results})
    published = json.loads(publishable(report.encode()))
    assert published["run"] == {"python": "python"}
    assert published["results"] == [
        {"message": "crash: SIGABRT"},
        {"message": "no op ai.onnx/Relu/14 in core.cpp:7"},
        {"id": "a"},
    ]
