module interceptor

go 1.24

require hookcell v0.0.0

replace hookcell => ./sdk
