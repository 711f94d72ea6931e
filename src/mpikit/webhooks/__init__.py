"""The admission and conversion webhooks.

`server` carries reviews over TLS, and `reviews` unwraps them for the pure functions in
`mutation`, `validation` and `serving`.
"""
