# Merge this into your Nav2 parameters, keeping your own layers in each `plugins` list.
# Run the node with a fixed_frame and mapping:=true, so that hazards at the robot's feet are remembered.
#
# The hazards have a layer of their own. In a lidar's layer, the lidar's rays would clear every drop and overhang.
# Combining by maximum adds them to the user's map, and never lowers the cost of a known cell.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [voxel_layer, hazard_layer, inflation_layer]
      hazard_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1
        footprint_clearing_enabled: false
        min_obstacle_height: -1.0
        max_obstacle_height: 2.0
        observation_sources: hazards clear_floor
        hazards:
          topic: /support_surfaces/hazards
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          obstacle_max_range: 5.0
          expected_update_rate: 1.0  # seconds: without hazards for this long, the costmap is no longer current
        clear_floor:
          topic: /support_surfaces/clear_floor
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          raytrace_max_range: 5.0

# ROS parameter files have no anchors, so the same layer is spelled out again.
global_costmap:
  global_costmap:
    ros__parameters:
      plugins: [static_layer, obstacle_layer, hazard_layer, inflation_layer]
      hazard_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1
        footprint_clearing_enabled: false
        min_obstacle_height: -1.0
        max_obstacle_height: 2.0
        observation_sources: hazards clear_floor
        hazards:
          topic: /support_surfaces/hazards
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          obstacle_max_range: 5.0
          expected_update_rate: 1.0  # seconds: without hazards for this long, the costmap is no longer current
        clear_floor:
          topic: /support_surfaces/clear_floor
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0
          raytrace_max_range: 5.0
