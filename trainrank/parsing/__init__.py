"""What every reader of users' files shares: tables, headings, quantities and dates."""
