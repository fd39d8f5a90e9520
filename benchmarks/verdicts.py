"""False alarms and leads on simulated plants, with no model.

The seeds are not those that the rules were designed on.
"""

import lifeleft
from lifeleft.evaluation import alarms
from lifeleft.simulation.plant import DAY_S, DUTIES, simulate_log, simulate_route

SEEDS = range(5000, 5030)
GROUPS = {"ordinary": [duty for duty in DUTIES if duty not in ("greasing", "upsets")], "rough": ["greasing", "upsets"]}
LOGGED = [("velocity", "acceleration"), ("velocity", "acceleration", "rpm"), ("acceleration",), ("velocity",)]


def share(lives: list[alarms.Alarms], state: str, days: float) -> float:
    """Of the failures whose alarm had stood for so long."""
    return sum((alarms.summary([life])[f"{state}_lead_s"] or 0) >= days * DAY_S for life in lives) / len(lives)


def run() -> None:
    model = lifeleft.Model()
    for logged in LOGGED:
        for group, duties in GROUPS.items():
            tables = [
                (model.forecast(simulate_log(seed, duty, failing=failing, logged=logged)).table, failing)
                for duty in duties
                for seed in SEEDS
                for failing in (False, True)
            ]
            for name, rule in (("lifeleft", alarms.of_table), (alarms.PLAIN_RULE, alarms.of_plain_rule)):
                sound, failed = ([rule(*each) for each in tables if each[1] == failing] for failing in (False, True))
                print(
                    f"{'+'.join(logged):26} {group:9} {name:19}",
                    f"{alarms.summary(sound)['false_alarms_a_year']:7.3f} false alarms a year,",
                    f"{sum(life.critical.any() for life in sound)} of {len(sound)} critical;",
                    f"degrading 14 days ahead {share(failed, 'degrading', 14):.1%},",
                    f"critical 2 days ahead {share(failed, 'critical', 2):.1%}",
                )
    for failing in (True, False):
        tables = [model.forecast(simulate_route(seed, failing=failing)[:-1]).table for seed in SEEDS]
        for name, rule in (("lifeleft", alarms.of_table), (alarms.PLAIN_RULE, alarms.of_plain_rule)):
            alarmed = sum(rule(table, failing).degrading.any() for table in tables)
            print(f"routes, {'failing' if failing else 'sound'}, {name}: {alarmed} of {len(tables)} alarmed in time")
