"""A cassette as a source of answers: finding the event for a call, or saying why there is none."""
