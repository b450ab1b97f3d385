"""Testing the origin against what people see."""
