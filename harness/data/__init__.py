"""Sources in; a prepared database and documents out."""
