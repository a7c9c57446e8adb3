# Twelve easy minutes to try a set-up. It is in watts, so it needs no threshold.
name: First ride
steps:
  - duration: 3 min
    power: 60 to 100 W
    text: Pedal easily, and let the trainer set the load
  - repeat: 3
    steps:
      - {duration: "1:00", power: 140 W, cadence: 90}
      - {duration: 1 min 30 s, power: 80 W}
  - name: Free ride          # with no target, the trainer lets go
    duration: 90 s
