apiVersion: v2
name: train
description: A chart that was written for the v1 operator
version: 1.0.0
