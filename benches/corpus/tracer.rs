//! Traces rays through a scene of mirrors, and prints the picture: floats, operators, iterators and trait objects.

use std::ops::{Add, Mul, Sub};

#[derive(Clone, Copy)]
struct Vector([f64; 3]);

impl Add for Vector {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vector {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Vector {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self(self.0.map(|part| part * factor))
    }
}

impl Vector {
    fn dot(self, other: Self) -> f64 {
        self.0.iter().zip(other.0).map(|(own, other)| own * other).sum()
    }

    fn unit(self) -> Self {
        self * self.dot(self).sqrt().recip()
    }
}

#[derive(Clone, Copy)]
struct Ray {
    origin: Vector,
    direction: Vector,
}

trait Surface {
    fn distance(&self, ray: Ray) -> Option<f64>;
    /// The normal at a point, and how bright the surface is there.
    fn look(&self, point: Vector) -> (Vector, f64);
}

struct Sphere {
    centre: Vector,
    radius: f64,
}

impl Surface for Sphere {
    fn distance(&self, ray: Ray) -> Option<f64> {
        let offset = self.centre - ray.origin;
        let along = offset.dot(ray.direction);
        let inside = self.radius * self.radius - offset.dot(offset) + along * along;
        (inside >= 0.0).then(|| along - inside.sqrt())
    }

    fn look(&self, point: Vector) -> (Vector, f64) {
        ((point - self.centre).unit(), 0.9)
    }
}

struct Chessboard;

impl Surface for Chessboard {
    fn distance(&self, ray: Ray) -> Option<f64> {
        (ray.direction.0[1] < 0.0).then(|| -ray.origin.0[1] / ray.direction.0[1])
    }

    fn look(&self, Vector([x, _, z]): Vector) -> (Vector, f64) {
        (Vector([0.0, 1.0, 0.0]), if (x.floor() + z.floor()) as i64 % 2 == 0 { 0.7 } else { 0.2 })
    }
}

fn nearest(scene: &[Box<dyn Surface>], ray: Ray) -> Option<(f64, &dyn Surface)> {
    let hits = scene.iter().filter_map(|surface| Some((surface.distance(ray)?, &**surface)));
    hits.filter(|hit| hit.0 > 1e-6).min_by(|left, right| left.0.total_cmp(&right.0))
}

fn trace(scene: &[Box<dyn Surface>], ray: Ray, bounces: u32) -> f64 {
    let Some((distance, surface)) = nearest(scene, ray) else { return 0.0 };
    let (origin, sun) = (ray.origin + ray.direction * distance, Vector([-1.0, 2.0, -1.5]).unit());
    let (normal, brightness) = surface.look(origin);
    let is_lit = nearest(scene, Ray { origin, direction: sun }).is_none();
    let own = brightness * (0.15 + if is_lit { normal.dot(sun).max(0.0) } else { 0.0 });
    let direction = ray.direction - normal * (2.0 * ray.direction.dot(normal));
    bounces.checked_sub(1).map_or(own, |left| 0.75 * own + 0.25 * trace(scene, Ray { origin, direction }, left))
}

fn main() {
    const COLUMNS: u32 = 64;
    const ROWS: u32 = 16;
    const SAMPLES: u32 = 24;
    let sphere = |number: u32| -> Box<dyn Surface> {
        let radius = 0.5 + 0.25 * f64::from(number % 3);
        Box::new(Sphere {
            centre: Vector([f64::from(number) * 1.7 - 6.0, radius, f64::from(5 + number % 2 * 2)]),
            radius,
        })
    };
    let scene: Vec<_> = (0..8).map(sphere).chain([Box::new(Chessboard) as _]).collect();
    let mut total = 0.0;
    for row in 0..ROWS {
        let pixel = |column: u32| {
            let sample = |number: u32| {
                let x = f64::from(column * SAMPLES + number % SAMPLES) / f64::from(COLUMNS * SAMPLES);
                let y = f64::from(row * SAMPLES + number / SAMPLES) / f64::from(ROWS * SAMPLES);
                let direction = Vector([2.0 * x - 1.0, 0.15 - 0.8 * y, 1.0]).unit();
                trace(&scene, Ray { origin: Vector([0.0, 1.5, 0.0]), direction }, 4)
            };
            let light = (0..SAMPLES * SAMPLES).map(sample).sum::<f64>() / f64::from(SAMPLES * SAMPLES);
            total += light;
            char::from(b" .:-=+*#%@"[((light * 12.0) as usize).min(9)])
        };
        println!("|{}|", (0..COLUMNS).map(pixel).collect::<String>());
    }
    println!("{total:.6}");
}
