package profile

// Agent is what differs between releases in the agent loop, its tools and its sandbox.
type Agent struct{}

func idealAgent() Agent { return Agent{} }

func refAgent() Agent { return Agent{} }

func lateAgent() Agent { return refAgent() }

func v2Agent() Agent { return lateAgent() }
