# Five hard efforts, each begun when your heart has come down from the last.
# It needs `ftp_w` among your thresholds, and a heart-rate strap.
name: Five by two, when ready
steps:
  - name: Warm up
    duration: 10 min
    power: 45% to 70%        # a ramp, in shares of FTP
  - repeat: 5
    steps:
      - name: Hard
        duration: 2 min
        power: 115%
        cadence: 90-100
      - name: Recover
        power: 45%
        until_recovered: 85% # of the fitted recovery
        at_least: 45 s
        at_most: 5 min       # also its length when there is no fit to go by
  - name: Cool down
    duration: 5 min
    power: 55% to 40%
