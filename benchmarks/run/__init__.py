"""`specroute bench run`: suites by entries by samples, judged by real tests."""
