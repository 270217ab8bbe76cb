"""Moving nodes, bodies and whole models to other opsets."""
