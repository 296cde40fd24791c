"""A cassette, or the difference of two, as one HTML file that needs no network."""
