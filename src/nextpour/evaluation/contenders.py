# FORWARD
from nextpour.evaluation.runs import Algorithm as Algorithm
