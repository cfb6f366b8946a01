//! What the work took.

record! {
    /// The tokens of one reply, or a cost.
    ///
    /// Events with the same `subject` are readings of one count, and the highest holds. All others are added up.
    Usage {
        required {}
        optional {
            /// The model that replied.
            model / with_model: String,
            /// The cost in millionths of a US dollar, if the source states one.
            cost_micro_usd / with_cost_micro_usd: u64,
        }
        defaulted {
            /// All that the model read, cached or not.
            input_tokens / with_input_tokens: u64,
            /// The part of the input that was read from a cache.
            cached_input_tokens / with_cached_input_tokens: u64,
            /// All that the model wrote, reasoning included.
            output_tokens / with_output_tokens: u64,
        }
    }
}

default_is_new!(Usage);
