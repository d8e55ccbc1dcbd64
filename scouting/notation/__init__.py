"""How numbers, units, dates and times are written, in cells and in running text.

A leaf: it imports nothing of ours. Words come from CLDR, through Babel, which is loaded only once a word has
to be looked up. The patterns that are public run on Python's engine and on RE2 alike, so that Arrow can apply
them to a whole column.
"""
