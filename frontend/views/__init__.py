"""Thin views. Each fetches through `visible_to` or `managed_by`, so what a user may not see is not found."""
