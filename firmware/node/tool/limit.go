package tool

import "context"

// The agent loop's buffer for a result, which is the largest.
const defaultResultLimit = 8191

type resultLimitKey struct{}

// WithResultLimit tells a tool how many bytes of its result the caller keeps.
func WithResultLimit(ctx context.Context, bytes int) context.Context {
	return context.WithValue(ctx, resultLimitKey{}, bytes)
}

// ResultLimit is how many bytes of its result a tool's caller keeps.
func ResultLimit(ctx context.Context) int {
	if bytes, ok := ctx.Value(resultLimitKey{}).(int); ok {
		return bytes
	}
	return defaultResultLimit
}
