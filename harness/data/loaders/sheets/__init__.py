"""The readers of each workbook format. They keep only the cells that hold a value."""
