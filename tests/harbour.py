"""A small database for the aids' tests."""

from harness.query.aliases import Aliases
from harness.query.scope import Context
from harness.query.view import View

FILES = {
    "ports.csv": "port_id,name,country\n11,Bergen,Norway\n12,Callao,Peru\n13,Hull,England\n",
    "boats.csv": "boat_id,title,port_id,length\n21,Tern,11,12\n22,Skua,11,30\n23,Auk,12,8\n24,Gull,12,9\n",
    "trips.csv": "trip_id,boat_id,year,catch\n"
    "1,21,2023,5\n2,21,2024,7\n3,22,2024,9\n4,23,2023,2\n5,21,2024,1\n",
    "grades.csv": "pupil,mark,absences\nAnn,9 kg,\nBo,10 kg,4\nCy,11 kg,2\nDi,8 kg,7\n",
    "menus.json": '[{"dish": "Soup", "price": 4, "tags": ["hot", "wet"]}, '
    '{"dish": "Pie", "price": 6, "tags": ["hot"]}]',
}
JOINED = "FROM boats JOIN trips ON trips.boat_id = boats.boat_id"


def context(prepared, question):
    briefing = prepared.briefing
    return Context(question, briefing, View.of(briefing, question, Aliases(briefing, {}), True))
