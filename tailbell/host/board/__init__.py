"""The status board: who waits, what has ended unseen, and who works.

`sessions` orders, counts and picks them, `phrases` puts one into words, `forms` prints them all, and `own` reads
those of this home without a listener.
"""
