"""What the owner sends besides text: pictures, documents and voice notes, made ready for a turn."""
