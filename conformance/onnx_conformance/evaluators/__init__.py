"""Three evaluators behind one interface: the reference, ONNX Runtime node by node, and PyTorch."""
