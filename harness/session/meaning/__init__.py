"""SQL as its writer meant it, judged from the query, the columns' types and the data, and never the question.

Where SQLite's reading is senseless, the query is translated. Where two readings make sense, both are run.
"""
