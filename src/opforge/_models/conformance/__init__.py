"""`opforge conformance`: runs generated cases on a runtime, and concludes what it computes."""
