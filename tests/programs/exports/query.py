"""Usage: query.py SQL...

Runs the queries in DuckDB, and prints a JSON list that has a list of rows for each.
"""

import json
import sys

import duckdb

connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
print(json.dumps([connection.sql(query).fetchall() for query in sys.argv[1:]]))
