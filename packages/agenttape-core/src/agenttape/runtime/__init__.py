"""Hooks on Python itself: which tape code belongs to, its threads and tasks, its sockets and its clock."""
