//! The solver against enumeration of small boxes.

use std::collections::BTreeSet;

use fastrand::Rng;
use tessir_analysis::presburger::{Bounds, Budget, Linear, Polyhedron, Relation, Set, Unknown};
use xtask::programs::{are_default_seeds, seeds};

const RADIUS: i64 = 3;

type Points = BTreeSet<Vec<i64>>;

fn ample() -> Budget {
    Budget::new(50_000_000)
}

fn cube(dimensions: usize) -> Points {
    (0..dimensions).fold(Points::from([vec![]]), |points, _| {
        points.iter().flat_map(|point| (-RADIUS..=RADIUS).map(move |x| [point.as_slice(), &[x]].concat())).collect()
    })
}

fn random_expr(rng: &mut Rng, dimensions: usize) -> (Linear, impl Fn(&[i64]) -> i64 + use<>) {
    let coefficients: Vec<_> = (0..dimensions).map(|_| rng.i64(-5..=5)).collect();
    let constant = rng.i64(-4..=8);
    let linear = Linear::new(coefficients.iter().copied().enumerate(), constant);
    (linear, move |point: &[i64]| constant + point.iter().zip(&coefficients).map(|(x, c)| x * c).sum::<i64>())
}

fn random_set(rng: &mut Rng, dimensions: usize) -> (Set, Points) {
    let mut polyhedron = Polyhedron::universe(dimensions);
    let mut points = cube(dimensions);
    for dimension in 0..dimensions {
        polyhedron.require_non_negative(Linear::new([(dimension, 1)], RADIUS));
        polyhedron.require_non_negative(Linear::new([(dimension, -1)], RADIUS));
    }
    for _ in 0..rng.usize(1..=4) {
        let (expr, value) = random_expr(rng, dimensions);
        match rng.u8(..6) {
            0 => {
                polyhedron.require_zero(expr);
                points.retain(|point| value(point) == 0);
            }
            1 => {
                let divisor = rng.i64(2..=5);
                let most = rng.i64(0..=1);
                let quotient = polyhedron.floor_div(&expr, divisor);
                polyhedron.require_non_negative(Linear::new([(quotient, divisor)], most) - expr);
                points.retain(|point| value(point).rem_euclid(divisor) <= most);
            }
            _ => {
                polyhedron.require_non_negative(expr);
                points.retain(|point| value(point) >= 0);
            }
        }
    }
    (polyhedron.into(), points)
}

fn points_of(set: &Set) -> Points {
    cube(set.dimensions()).into_iter().filter(|point| set.contains(point, &mut ample()).unwrap()).collect()
}

#[test]
fn emptiness_and_bounds_match_enumeration() {
    let mut empty = 0;
    for seed in seeds(400) {
        let rng = &mut Rng::with_seed(seed);
        let (set, points) = random_set(rng, 3);
        assert_eq!(set.is_empty(&mut ample()), Ok(points.is_empty()), "seed {seed}");
        let (expr, value) = random_expr(rng, 3);
        let values = || points.iter().map(|point| value(point));
        let expected = (!points.is_empty()).then(|| Bounds { min: values().min(), max: values().max() });
        assert_eq!(set.bounds(&expr, &mut ample()), Ok(expected), "seed {seed}");
        empty += usize::from(points.is_empty());
    }
    assert!(!are_default_seeds() || (10..200).contains(&empty), "{empty} of the sets are empty");
}

#[test]
fn differences_of_projections_match_enumeration() {
    for seed in seeds(100) {
        let rng = &mut Rng::with_seed(seed);
        let [(a, in_a), (b, in_b)] = [(); 2].map(|()| {
            let (set, points) = random_set(rng, 3);
            (set.mapped(2, |i| i.checked_sub(1)), points.iter().map(|point| point[1..].to_vec()).collect::<Points>())
        });
        assert_eq!(points_of(&a.difference(&b, &mut ample()).unwrap()), &in_a - &in_b, "seed {seed}");
        assert_eq!(a.is_subset(&b, &mut ample()), Ok(in_a.is_subset(&in_b)), "seed {seed}");
        assert_eq!(points_of(&a.union(b)), &in_a | &in_b, "seed {seed}");
    }
}

#[test]
fn relations_compose_and_invert() {
    for seed in seeds(20) {
        let rng = &mut Rng::with_seed(seed);
        let [(a, in_a), (b, in_b)] = [(); 2].map(|()| random_set(rng, 3));
        let composed = Relation::new(1, 1, a).then(&Relation::new(1, 1, b).inverse());
        let meetings = in_a.iter().flat_map(|x| in_b.iter().filter(|y| x[1..] == y[1..]).map(move |y| (x, y)));
        let pairs: Points = meetings.map(|(x, y)| vec![x[0], y[0], x[2]]).collect();
        assert_eq!(points_of(composed.pairs()), pairs, "seed {seed}");
        assert_eq!(points_of(&composed.domain()), pairs.iter().map(|pair| vec![pair[0], pair[2]]).collect());
        assert_eq!(points_of(&composed.range()), pairs.iter().map(|pair| pair[1..].to_vec()).collect());
    }
}

#[test]
fn an_unbounded_side_is_none() {
    let mut multiples = Polyhedron::universe(1);
    let factor = multiples.add_local();
    multiples.require_zero(Linear::new([(0, 1), (factor, -7)], 0));
    multiples.require_non_negative(Linear::new([(0, 1)], -1));
    assert_eq!(multiples.bounds(&Linear::variable(0), &mut ample()), Ok(Some(Bounds { min: Some(7), max: None })));
}

#[test]
fn products_beyond_64_bits_are_exact() {
    let big = 1 << 40;
    let mut chain = Polyhedron::universe(3);
    chain.require_zero(Linear::new([(0, big), (1, -1)], 0));
    chain.require_zero(Linear::new([(1, big), (2, -1)], 0));
    chain.require_non_negative(Linear::new([(2, 1)], -1));
    assert_eq!(chain.is_empty(&mut ample()), Ok(false));
    assert_eq!(chain.bounds(&Linear::variable(2), &mut ample()), Err(Unknown::Overflow));
    chain.require_non_negative(Linear::new([(2, -1)], i64::MAX));
    assert_eq!(chain.is_empty(&mut ample()), Ok(true));
}

#[test]
fn an_exhausted_budget_gives_no_answer() {
    let (set, _) = random_set(&mut Rng::with_seed(1), 3);
    assert_eq!(set.is_empty(&mut Budget::new(2)), Err(Unknown::Exhausted));
}
