package wire

// LastPin is an ESP32-S3's highest GPIO.
const LastPin = 48

// PinExists reports whether an ESP32-S3 has the pin.
func PinExists(pin int) bool { return pin >= 0 && pin <= LastPin && (pin < 22 || pin > 25) }

// PinAllowed reports whether the pin is on the firmware's GPIO allowlist.
func PinAllowed(pin int) bool { return (pin >= 1 && pin <= 18) || pin == 21 || pin == 38 || pin == 46 }
