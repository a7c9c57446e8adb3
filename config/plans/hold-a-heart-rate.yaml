# An endurance ride by heart rate: the watts move so that the heart rate does not.
# It needs `ftp_w` and `hr_threshold_bpm` among your thresholds, and a heart-rate strap.
name: Steady heart
steps:
  - name: Warm up
    duration: 5 min
    power: 40% to 55%
  - name: Endurance
    duration: 25 min
    heart_rate: 80% of threshold   # or `140`, or `72% of max`
    text:
      - {at: 30 s, say: The trainer finds your watts. Just keep pedalling}
      - {at: 15 min, say: Have a drink}
  - name: Tempo
    duration: 10 min
    heart_rate: 88% of threshold
  - name: Cool down
    duration: 5 min
    power: 45%
