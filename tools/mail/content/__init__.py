"""What is in a mail: from raw bytes to text, files and a verdict on its sender."""
