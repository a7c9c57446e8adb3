"""Simulated packets made beforehand, so that a benchmark times the engine and not the simulator."""

from stream_drivers.simulated.rig import SimulatedRig

BODIES = 30  # distinct athletes; a larger crowd repeats them under other addresses


class CannedRig(SimulatedRig):
    """Each athlete has a strap and a power meter, and is at another point of their ride."""

    def __init__(self, athletes, duration_s):
        super().__init__(athletes)
        self.rides = []
        for seed in range(min(athletes, BODIES)):
            rig, skipped_s = SimulatedRig(1, 100 + seed), 20 * seed
            rig.drain(skipped_s)
            used = rig.athletes[0].addresses[:2]
            self.rides.append(
                [
                    [
                        (event.arrival_s - skipped_s, used.index(event.sensor), event)
                        for event in rig.drain(skipped_s + second + 1)
                        if event.sensor in used
                    ]
                    for second in range(duration_s)
                ]
            )
        self.seconds = [self.events(second) for second in range(duration_s)]

    def events(self, second):
        return [
            event._replace(arrival_s=arrival_s, sensor=athlete.addresses[which])
            for number, athlete in enumerate(self.athletes)
            for arrival_s, which, event in self.rides[number % BODIES][second]
        ]

    def drain(self, now_s):
        return self.seconds[now_s - 1]
