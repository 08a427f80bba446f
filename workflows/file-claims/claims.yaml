claims:
  - { id: C-1001, member: 004217, date: 2026-01-05, amount: 120.50 }
  - { id: C-1002, member: 009930, date: 2026-01-07, amount: 18000 } # over the portal's limit
  - { id: C-1003, member: 000358, date: 2026-01-12, amount: 76 }
