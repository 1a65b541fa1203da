"""What a model's hidden states along a base completion tell of its answer curve and its forks."""
