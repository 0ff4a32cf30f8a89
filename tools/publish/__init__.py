"""What leaves the repository: the standard and its pages, editions, archives, reports and reviews."""
