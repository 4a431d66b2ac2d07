"""What the window shows, and how each picture of it is made. None of it imports Qt."""
