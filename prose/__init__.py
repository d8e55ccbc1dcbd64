"""Documents and video in; passages, short answers and tables out."""
