"""Mutants of our judge, selection and report checks, made by Cosmic Ray and tried on the harness vectors."""
