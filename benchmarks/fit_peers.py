"""The dual-logistic fits as a careful user of scipy or NumPyro would write them."""

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from stream_engine.analysis.fit.point import HUBER_MS, bounds
from stream_engine.kernels.dual_logistic import PARAMS, SIGNS, to_free


def scipy_loss(beats, starts):
    """The least Huber loss that `least_squares` finds, given the Jacobian and the scales."""
    t, ends = beats.t_min, np.array(bounds(beats))

    def terms(p):
        return expit(-p[3] * (t - p[5])), expit(-p[4] * (t - p[5] - p[6]))

    def errors(p):
        drop, rise = terms(p)
        return p[0] + p[1] * (drop - p[2] * rise) - beats.rr_ms

    def jacobian(p):
        (drop, rise), (_, beta, c, lam, phi, tau, delta) = terms(p), p
        early, late = -beta * drop * (1 - drop), c * beta * rise * (1 - rise)
        levels = np.ones_like(t), drop - c * rise, -beta * rise
        rates = early * (t - tau), late * (t - tau - delta)
        return np.column_stack([*levels, *rates, -early * lam - late * phi, -late * phi])

    box = ends.min(axis=0), ends.max(axis=0)
    settings = {"loss": "huber", "f_scale": HUBER_MS, "x_scale": (100, 100, 0.1, 1, 1, 1, 1)}
    return min(
        least_squares(errors, np.clip(start, *box), jacobian, box, **settings).cost
        for start in starts
    )


def numpyro_sampler(beats, guess, row, draws=1000, chains=4):
    """A compiled function from a seed to draws by [chain, draw], for the model of a `MODEL` row.

    With white noise it sees every beat, not our bins. It starts at `guess`, with a dense mass.
    """
    import jax
    import jax.numpy as jnp
    import numpyro
    from numpyro import distributions as dist
    from numpyro.infer import MCMC, NUTS, init_to_value

    jax.config.update("jax_enable_x64", True)
    signs, bins = np.array(SIGNS), row["bins"]

    def curve(t, params):
        alpha, beta, c, lam, phi, tau, delta = params
        rise = jax.nn.sigmoid(-phi * (t - tau - delta))
        return alpha + beta * (jax.nn.sigmoid(-lam * (t - tau)) - c * rise)

    def model():
        z = numpyro.sample("z", dist.Normal(jnp.zeros(7)))
        free = row["mean"] + row["sd"] * z
        params = jnp.where(signs == 0, free, signs * jnp.exp(free * abs(signs)))
        for name, value in zip(PARAMS, params, strict=True):
            numpyro.deterministic(name, value)
        half_t = dist.FoldedDistribution(dist.StudentT(3, 0, row["sigma_scale_ms"]))
        sigma = numpyro.sample("sigma_ms", half_t)
        if not row["extra"].any():
            numpyro.sample("rr", dist.Normal(curve(beats.t_min, params), sigma), obs=beats.rr_ms)
            return
        errors = ((row["rr_ms"] - curve(row["t_min"], params)) * row["root_beats"])[:bins]
        squares = row["trust"] * (row["scatter_ms2"] + errors @ errors)
        squares += row["extra"] @ (row["directions"][:, :bins] @ errors) ** 2
        numpyro.factor("rr", -row["count"] * jnp.log(sigma) - squares / sigma**2 / 2)

    start = {"z": (np.array(to_free(guess)) - row["mean"]) / row["sd"], "sigma_ms": 30.0}
    kernel = NUTS(model, dense_mass=True, init_strategy=init_to_value(values=start))

    @jax.jit
    def chain(key):
        mcmc = MCMC(kernel, num_warmup=500, num_samples=draws, progress_bar=False)
        mcmc.run(key)
        return mcmc.get_samples()

    def run(seed=0):
        each = [chain(key) for key in jax.random.split(jax.random.key(seed), chains)]
        return {name: np.array([one[name] for one in each]) for name in (*PARAMS, "sigma_ms")}

    return run
