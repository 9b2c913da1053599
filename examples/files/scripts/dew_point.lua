-- A rule of thumb that holds above 50% humidity.
print(string.format("dew point %.1f", args.celsius - (100 - args.humidity) / 5))
