"""`freeze`: the times, UUIDs and random numbers that the user's code drew, given back in replay."""
