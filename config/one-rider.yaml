# One rider at home. `stream-engine scan` shows the addresses.
athletes:
  me:
    sensors:
      - address: "AA:BB:CC:DD:EE:01"   # heart-rate strap
      - address: "AA:BB:CC:DD:EE:02"   # power meter or trainer
    # All optional. A number that needs a missing threshold is null.
    thresholds:
      ftp_w: 240
      cp_w: 245
      w_prime_j: 18000
      hr_rest_bpm: 52
      hr_threshold_bpm: 165
      hr_max_bpm: 186

# Without a broker, rides are shown and recorded but not published.
# broker: mqtt://localhost
