"""What the definitions of several families use."""
