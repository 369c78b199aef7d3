"""The tables of a toy source and model: readings of rooms' thermometers, and their means."""

from trainrank.schemas.columns import MOMENT, NUMBER, TEXT, WHOLE, between, borrow, column, table

ROOM_READINGS = table(
    "room_readings",
    "One row per reading of a room's thermometer.",
    {
        "room": column(TEXT, "The room's name.", required=True),
        "temp_c": column(NUMBER, "Its temperature.", between(0, 60), unit="°C", required=True),
        "measured_at": column(MOMENT, "When it was read, in UTC."),
    },
)
ROOM_MEANS = table(
    "room_means",
    "One row per room.",
    {
        **borrow(ROOM_READINGS, "room"),
        "mean_temp_c": column(NUMBER, "The mean of its readings.", unit="°C"),
        "reading_count": column(WHOLE, "How many there are."),
    },
    key=["room"],
)
