"""What the package costs in time and memory. Every figure is that of a whole process."""
