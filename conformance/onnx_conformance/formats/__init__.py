"""Strict JSON, schemas and safe writing, for every file that a user brings or keeps."""
