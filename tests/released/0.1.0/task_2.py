# Attempt 1 at the question:
#
#   Who leads the depots, and how many docks are there in case 2?
#
# Prints the answer as CSV. The cells run in the contained session, since a model wrote them.

import sys

import harness

PATHS = ['/srv/shop/input/task_2']
SETTINGS = {'as_written': None,
 'cell_by_cell': False,
 'cell_timeout': 60.0,
 'context_window': 32768,
 'embedding_model': 'none',
 'memory_mb': 4096,
 'model': 'scripted',
 'profile': 'generic',
 'speech_model': 'openai/whisper-base',
 'vision': False}
READINGS = {'1aacdbf217d6cea67e8454caa5a802da811c384bb9d8dcfde3db58a039e29790': '{"docks": "4"}',
 '5d294cc5690dcea4e2a6aca307f1d5a442aa873c07c0e49b8b059f9cda910616': '{"docks": "2"}',
 '6bde5c8dea58ed0daad1a73161beea6ceee4e5bf341707cf37b62fdb9fdb66d9': '{"docks": "9"}',
 '8a59272c7bf3b9519f8a41eff06326989f9e6d374904ecc253ca3f45c621aea4': '{"docks": "7"}',
 'b78a4efed0738506697506a19db29620aab33dcb4da6bc46ed929e307693c129': '{"answer": "Ines Okafor", "quotation": "Ines Okafor leads the depots."}'}

with harness.open_session(PATHS, readings=READINGS, **SETTINGS) as session:
    cell = session.run(r'''
said = prose_helper('Who leads the depots?')
print(said)
''')
    if cell.failed:
        sys.exit(cell.output)

    cell = session.run(r'''
prose_helper(mode='table', columns=['depot_id', 'docks'], name='depots')
''')
    if cell.failed:
        sys.exit(cell.output)

    cell = session.run(r'''
write_answer([['Ines' in str(said), sql('SELECT SUM(docks) FROM depots').iloc[0, 0]]])
''')
    if cell.failed:
        sys.exit(cell.output)

sys.stdout.buffer.write(session.answer.to_csv().encode())
