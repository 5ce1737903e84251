"""The views of the open items: /open, the digests, and the model's tool. The brief adds the day's events to them."""
