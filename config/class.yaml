# A class: each rider brings a strap, and the bikes belong to the club.
athletes:
  rider-1:
    name: Rider 1
    thresholds: {ftp_w: 210, hr_max_bpm: 182}
    sensors:
      - address: "AA:BB:CC:DD:01:01"
  rider-2:
    name: Rider 2
    thresholds: {ftp_w: 265, hr_max_bpm: 191}
    sensors:
      - address: "AA:BB:CC:DD:02:01"

# A bike is nobody's until it is given to a rider on the dashboard, and again after five minutes
# unridden. A radio holds about eight links at best, so the bikes use a second one.
shared_sensors:
  - {address: "AA:BB:CC:DD:F0:01", adapter: hci1}
  - {address: "AA:BB:CC:DD:F0:02", adapter: hci1}

idle_limit_s: 600   # so that one class's sessions end before the next begins

# For the riders' phones and the studio's TV. It then asks for a token, shown as a QR code.
dashboard: {network: true}

broker:
  url: mqtt://localhost
  prefix: club/studio-1
  username: studio-1
  password: ${MQTT_PASSWORD}
