"""The real agents, the scripted models behind them, and what plays an agent's part."""
