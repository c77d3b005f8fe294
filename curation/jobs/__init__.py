"""Running the Job table: leases, attempts and the sweeper."""
